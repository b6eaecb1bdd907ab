package storage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/lacuna-k8s/lacuna/storage/audit"
	"github.com/lacuna-k8s/lacuna/storage/etcd"
	"github.com/lacuna-k8s/lacuna/storage/record"
	"github.com/lacuna-k8s/lacuna/storage/spool"
)

// A content is the bytes of an input, under zero or more containers.
type content struct {
	argument *argument
	name     string
	path     string // set while these are the very bytes of a file
	depth    int    // containers undone
	meter    *meter

	data   []byte    // all of it, or its head if there is a rest
	rest   io.Reader // what follows data in a stream
	mapped bool      // data lives as long as the Evidence
	broken *error    // why a stream ended early, once it has
}

func (c *content) head() []byte { return c.data[:min(len(c.data), audit.ChunkSize)] }

func (c *content) reader() io.Reader {
	if c.rest == nil {
		return bytes.NewReader(c.data)
	}
	return io.MultiReader(bytes.NewReader(c.data), c.rest)
}

func (r *reading) openFile(ctx context.Context, a *argument, f file) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c := content{argument: a, name: f.name, meter: &meter{reading: r, size: f.size}, broken: new(error)}
	if f.stdin {
		return r.openPipe(ctx, c, func() (io.ReadCloser, error) { return io.NopCloser(r.Stdin), nil })
	}
	if f.size == 0 && f.err == nil {
		return r.openPipe(ctx, c, func() (io.ReadCloser, error) { return os.Open(f.name) })
	}
	err := f.err
	if err == nil {
		err = r.load(&c, f)
	}
	if err != nil && a.folder {
		// A link to nowhere loses nothing, but a file that is barred may.
		r.newSource(a, f.name).note(record.Note{
			Topic: "unreadable-file", Text: cause(err).Error(), Damage: !errors.Is(err, fs.ErrNotExist),
		}, nil)
		return nil
	}
	if err != nil {
		return err
	}
	return r.open(ctx, c)
}

// load maps a file, unless it is small: a process may hold only so many mappings.
func (r *reading) load(c *content, f file) (err error) {
	c.path = f.name
	if f.size <= audit.ChunkSize {
		c.data, err = os.ReadFile(f.name)
		return err
	}
	opened, err := os.Open(f.name)
	if err != nil {
		return err
	}
	defer opened.Close()
	mapping, err := spool.Map(opened)
	r.keep(c, mapping)
	return err
}

func (r *reading) keep(c *content, mapping spool.Mapping) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mappings = append(r.mappings, mapping)
	c.data, c.rest, c.mapped = mapping, nil, true
}

// openPipe reads on a goroutine of its own, since nothing can interrupt the
// opening or reading of a pipe whose writer is silent.
func (r *reading) openPipe(ctx context.Context, c content, open func() (io.ReadCloser, error)) error {
	out, in := io.Pipe()
	defer out.Close()
	defer context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })()
	go func() {
		pipe, err := open()
		if err == nil {
			defer pipe.Close()
			_, err = io.Copy(in, pipe)
		}
		if err != nil {
			err = fatal{cause(err)}
		}
		in.CloseWithError(err)
	}()
	return r.openStream(ctx, c, c.meter.input(out))
}

// openStream reads the head of a stream, and opens it by that.
func (r *reading) openStream(ctx context.Context, c content, from io.Reader) error {
	rest := &stream{ctx: ctx, from: from, content: &c}
	head := r.buffer()
	defer r.release(head)
	n, err := fill(rest, head)
	c.data, c.rest, c.mapped, c.path = head[:n], rest, false, ""
	if errors.Is(err, io.EOF) {
		c.rest = nil
	} else if err != nil {
		return named(c.name, err)
	}
	return named(c.name, r.open(ctx, c))
}

// whole reads a stream to its end, for formats that cannot be read as they come.
func (r *reading) whole(c *content) error {
	if c.rest == nil {
		return nil
	}
	mapping, err := spool.Copy(c.reader())
	r.keep(c, mapping)
	return err
}

var errEmpty = errors.New("the file is empty")

// open tells what c is by its head, and reads it.
func (r *reading) open(ctx context.Context, c content) error {
	if undo := containerOf(c.head()); undo != nil {
		if c.depth++; c.depth > maxContainers {
			return errTooDeep
		}
		return undo(r, ctx, c)
	}
	src := r.newSource(c.argument, c.name)
	var err error
	switch {
	case len(c.data) == 0:
		src.refusal = errEmpty
	case etcd.IsBolt(c.head()):
		err = r.readSnapshot(ctx, src, c)
	case etcd.IsSQLite(c.head()):
		err = r.readKine(ctx, src, c)
	case etcd.IsSQLiteLog(c.head()):
		passKineLog(src, c)
	default:
		err = r.readText(ctx, src, c)
	}
	if *c.broken != nil {
		src.note(brokenContainer(*c.broken), nil)
	}
	return err
}

func (r *reading) buffer() []byte {
	select {
	case b := <-r.buffers:
		return b
	default:
		return make([]byte, audit.ChunkSize)
	}
}

func (r *reading) release(b []byte) {
	if cap(b) == audit.ChunkSize {
		select {
		case r.buffers <- b[:cap(b)]:
		default:
		}
	}
}

// fill is io.ReadFull, but for returning the reader's own error.
func fill(from io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var read int
		read, err = from.Read(buffer[n:])
		n += read
	}
	return n, err
}
