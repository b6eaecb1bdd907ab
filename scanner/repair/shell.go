package repair

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"al.essio.dev/pkg/shellescape"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// maxArgument is a little under what Linux takes as one argument of a program.
const maxArgument = 120 << 10

// encode returns the patch as JSON, with nothing in it that a terminal would act on.
// kubectl reads a patch as YAML, which has no surrogate pairs, so a character that would need one stays as it is.
func (p *patch) encode() []byte {
	var out []byte
	for _, r := range tree.NewArray(p.operations...).String() {
		if text := string(r); finding.Printable(text) == text || utf16.RuneLen(r) > 1 {
			out = append(out, text...)
		} else {
			out = fmt.Appendf(out, `\u%04x`, r)
		}
	}
	return out
}

// command returns a line for a POSIX shell in which each word stays one word, whatever the evidence put in it.
func command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// quote leaves to printf a word that a terminal must not see as it is.
func quote(word string) string {
	if finding.Printable(word) == word {
		return shellescape.Quote(word)
	}
	var format []byte
	for i, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '%' || b == '\\' || b == '\'' || i == 0 {
			format = fmt.Appendf(format, `\%03o`, b)
		} else {
			format = append(format, b)
		}
	}
	return `"$(printf '` + string(format) + `')"`
}

// target returns the arguments that name the object to kubectl. None can pass for a flag.
func (j *job) target(apiVersion string) []string {
	resource := strings.TrimLeft(j.Resource, "-")
	if group, version := schema.SplitAPIVersion(apiVersion); group != "" {
		resource += "." + version + "." + group
	}
	if j.Namespace == "" {
		return []string{resource + "/" + j.Name}
	}
	return []string{resource + "/" + j.Name, "--namespace=" + j.Namespace}
}

func (j *job) kubectlPatch(p *patch) string {
	words := slices.Concat([]string{"kubectl", "patch"}, j.target(p.apiVersion), p.flags, []string{"--type=json"})
	if len(j.Patch) > maxArgument {
		return command("printf", "%s", string(j.Patch)) + " | " + command(append(words, "--patch-file=/dev/stdin")...)
	}
	return command(append(words, "-p", string(j.Patch))...)
}
