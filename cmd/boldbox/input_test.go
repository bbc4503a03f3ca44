package main

import (
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/boldbox/boldbox/internal/filename"
)

// latin1 is "latin1 VARIABLE NAME". It sets the variable to the bytes that a name such as caf%E9 stands for.
func latin1(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], filename.Raw(args[1]))
}

// validText is "validtext FILE...". It fails if a file is not UTF-8, or has lost a character.
func validText(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		if text := ts.ReadFile(name); strings.ContainsRune(text, utf8.RuneError) {
			ts.Fatalf("%s is not valid text", name)
		}
	}
}

// vectorTable is "vectortable DIR FILE". It joins the CSV vectors of a folder into a table whose first row is cut short.
func vectorTable(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	var table strings.Builder
	for i, entry := range entries {
		lines := strings.Split(strings.TrimSpace(ts.ReadFile(args[0]+"/"+entry.Name())), "\n")
		row := strings.Join(lines[1:], ",")
		if i == 0 {
			table.WriteString("id")
			for column := range strings.Count(row, ",") + 1 {
				fmt.Fprint(&table, ",f", column)
			}
			table.WriteString("\n")
			row = row[:100]
		}
		table.WriteString(entry.Name() + "," + row + "\n")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(table.String()), 0o600))
}
