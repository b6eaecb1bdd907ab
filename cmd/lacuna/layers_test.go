package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the product's packages in the order in which data moves. No
// package may import one on a later line.
var layers = []string{
	"internal/jsonwalk internal/yamljson internal/demo",
	"storage/record storage/spool",
	"storage/*",
	"storage",
	"decode/schema decode/crypt",
	"decode/tree",
	"decode",
	"scanner/finding scanner/diff scanner/index",
	"scanner/report scanner/timeline scanner/triage",
	"scanner/rules scanner/mask",
	"scanner/repair",
	"scanner/story",
	"scanner",
	"export export/*",
	"tui",
	"cmd/lacuna",
}

// blind lists, for the packages under each folder, the only ones of other folders that they may know.
var blind = map[string]string{
	"decode": "storage/record",
	"export": "scanner/finding scanner/report",
	"tui":    "scanner/finding scanner/report scanner/triage export",
}

func TestImportsPointOneWay(t *testing.T) {
	const module = "github.com/lacuna-k8s/lacuna/"
	listing, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	folder := func(pkg string) string { return strings.Split(pkg, "/")[0] }
	layerOf := func(pkg string) int {
		for _, name := range []string{pkg, folder(pkg) + "/*"} {
			if i := slices.IndexFunc(layers, func(layer string) bool { return slices.Contains(strings.Fields(layer), name) }); i >= 0 {
				return i
			}
		}
		t.Fatalf("%s is in no layer", pkg)
		return 0
	}
	checked := 0
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		from, ours := strings.CutPrefix(paths[0], module)
		for _, path := range paths[1:] {
			to, internal := strings.CutPrefix(path, module)
			if !ours || !internal {
				continue
			}
			checked++
			known, limited := blind[folder(from)]
			if layerOf(to) > layerOf(from) || limited && folder(to) != folder(from) && folder(to) != "internal" && !slices.Contains(strings.Fields(known), to) {
				t.Errorf("%s may not import %s", from, to)
			}
		}
	}
	if checked < 50 {
		t.Errorf("saw only %d imports", checked)
	}
}
