package repair

import (
	"fmt"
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
func (p *patch) encode() []byte {
	var out []byte
	for _, r := range tree.NewArray(p.operations...).String() {
		if text := string(r); finding.Printable(text) == text {
			out = append(out, text...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

// command returns a line for a POSIX shell in which each word stays one word, whatever the evidence put in it.
func command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = shellescape.Quote(word); finding.Printable(word) != word {
			var octal strings.Builder
			for _, b := range []byte(word) {
				fmt.Fprintf(&octal, `\%03o`, b)
			}
			quoted[i] = `"$(printf '` + octal.String() + `')"`
		}
	}
	return strings.Join(quoted, " ")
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
	words := append(append([]string{"kubectl", "patch"}, j.target(p.apiVersion)...), "--type=json")
	if len(j.Patch) > maxArgument {
		return command("printf", "%s", string(j.Patch)) + " | " + command(append(words, "--patch-file=/dev/stdin")...)
	}
	return command(append(words, "-p", string(j.Patch))...)
}
