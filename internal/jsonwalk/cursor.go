// Package jsonwalk moves through JSON text without allocating, and skips the
// values that its caller does not want at close to the speed of memory.
//
// It checks the structure of what it enters. Of what it skips it checks only
// that quotes and brackets balance, which is enough to notice a torn line.
package jsonwalk

import (
	"unsafe"
)

// A Cursor is a position in JSON text. After malformed text it is Failed, and
// every loop over it ends. The strings that it returns are parts of the text,
// except those that had escapes.
type Cursor struct {
	text   string
	at     int
	quotes finder
	opened bool // just inside a bracket, so no comma is due
	failed bool
}

// New returns a cursor at the first value of text.
func New(text string) Cursor { return Cursor{text: text} }

// View returns data as a string without copying it. Data must not change while the string is in use.
func View(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// Bytes is the inverse of View. The result must not be written to.
func Bytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// Failed reports whether the cursor met malformed text.
func (c *Cursor) Failed() bool { return c.failed }

// Done reports whether the cursor has read all of the text without failing.
func (c *Cursor) Done() bool { return c.Peek() == 0 && c.at == len(c.text) && !c.failed }

// Offset returns the cursor's position.
func (c *Cursor) Offset() int { return c.at }

// Since returns the text from an earlier position up to the cursor.
func (c *Cursor) Since(offset int) string { return c.text[offset:c.at] }

// Peek passes white space and returns the next byte, or 0 at the end.
func (c *Cursor) Peek() byte {
	for ; c.at < len(c.text); c.at++ {
		if b := c.text[c.at]; b > ' ' || b != ' ' && b != '\n' && b != '\r' && b != '\t' {
			return b
		}
	}
	return 0
}

// Enter steps into the next value if it opens with bracket, which is '{' or '['.
// Any other value is skipped.
func (c *Cursor) Enter(bracket byte) bool {
	if c.Peek() != bracket {
		c.Skip()
		return false
	}
	c.at++
	c.opened = true
	return true
}

// Member moves to the value of the entered object's next member, which the
// caller must then consume. After the last member it leaves the object.
func (c *Cursor) Member() (name string, ok bool) {
	// The usual case, in compact JSON: a comma, a plain name, a colon.
	at := c.at
	if !c.opened {
		at++
	}
	if at < len(c.text) && c.text[at] == '"' && (c.opened || c.text[at-1] == ',') {
		if end := c.quotes.next(c.text, at+1); end+1 < len(c.text) && c.text[end] == '"' && c.text[end+1] == ':' {
			c.at, c.opened = end+2, false
			return c.text[at+1 : end], true
		}
	}
	if !c.next('}') {
		return "", false
	}
	if c.Peek() == '"' {
		if name = c.String(); c.Peek() == ':' {
			c.at++
			return name, true
		}
	}
	c.fail()
	return "", false
}

// Leave skips the rest of the entered object, from between two of its members, and returns that text.
func (c *Cursor) Leave() string {
	start := c.at
	if c.at, c.opened = endOf(c.text, start, '{'), false; c.at < 0 {
		c.fail()
	}
	return c.text[start:c.at]
}

// Element is like Member, for an array.
func (c *Cursor) Element() bool { return c.next(']') }

func (c *Cursor) next(closer byte) bool {
	opened := c.opened
	c.opened = false
	switch b := c.Peek(); {
	case b == closer:
		c.at++
		return false
	case b == ',' && !opened:
		c.at++
	case b == 0 || !opened:
		c.fail()
		return false
	}
	return true
}

// Skip consumes the next value and returns its text.
func (c *Cursor) Skip() string {
	first := c.Peek()
	start, end := c.at, -1
	switch {
	case first == '"':
		quoted, _ := c.Quoted()
		return quoted
	case first == '{' || first == '[':
		end = endOf(c.text, start+1, first)
	case first == '-' || '0' <= first && first <= '9' || first == 't' || first == 'f' || first == 'n':
		end = literalEnd(c.text, start)
	}
	if end < 0 {
		c.fail()
		return ""
	}
	c.at = end
	return c.text[start:end]
}

// String consumes the next value and returns its content, or "" if it is not a string.
func (c *Cursor) String() string {
	quoted, escaped := c.Quoted()
	if escaped {
		return View(AppendUnquoted(nil, quoted))
	}
	if quoted == "" {
		return ""
	}
	return quoted[1 : len(quoted)-1]
}

// Quoted is like String, but leaves the quotes and escapes in place.
func (c *Cursor) Quoted() (quoted string, escaped bool) {
	if c.Peek() != '"' {
		c.Skip()
		return "", false
	}
	start := c.at
	special := c.quotes.next(c.text, start+1)
	if special < len(c.text) && c.text[special] == '"' {
		c.at = special + 1
	} else if c.at, escaped = endOf(c.text, special, '"'), true; c.at < 0 {
		c.fail()
		return "", false
	}
	return c.text[start:c.at], escaped
}

func (c *Cursor) fail() { c.at, c.failed = len(c.text), true }
