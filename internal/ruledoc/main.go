// Ruledoc writes the manual's page on the rules from the documents that "lacuna explain" prints.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/lacuna-k8s/lacuna/scanner/rules"
)

const header = `<!-- Generated from scanner/rules/doc by "make generate". Edit those files. -->

# The rules

` + "`lacuna explain RULE`" + ` prints the same text.

| Rule | Finds |
|---|---|
`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: ruledoc FILE")
	}
	var table, sections strings.Builder
	for _, rule := range rules.All {
		fmt.Fprintf(&table, "| [`%s`](#%[1]s) | %s |\n", rule.Name, rule.Summary())
		sections.WriteString(strings.ReplaceAll("\n"+rule.Doc(), "\n#", "\n##"))
	}
	if err := os.WriteFile(os.Args[1], []byte(header+table.String()+sections.String()), 0o644); err != nil {
		log.Fatal(err)
	}
}
