// Package filename gives every file a name that is valid UTF-8, which io/fs,
// tables and JSON all need. A byte that is not UTF-8 is written as in a URL, so
// a Latin-1 "café" becomes "caf%E9". No two files get one name.
//
// Call [Dir] or [Root] for a file system of such names, and [Text] and [Raw] to
// convert a path.
package filename

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"unicode/utf8"
)

// Text returns the name for a path on the disk. A valid path stays as it is,
// unless it reads like another's name: a real "caf%E9" becomes "caf%25E9".
func Text(path string) string { return eachElement(path, elementText) }

// Valid is [Text] for what is only shown or compared, such as an id or a message. Valid text stays as it is.
func Valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return Text(text)
}

// Raw undoes [Text].
func Raw(name string) string { return eachElement(name, elementRaw) }

func eachElement(path string, convert func(string) string) string {
	if utf8.ValidString(path) && !strings.Contains(path, "%") {
		return path
	}
	var converted strings.Builder
	for {
		end := strings.IndexAny(path, "/"+string(os.PathSeparator))
		if end < 0 {
			return converted.String() + convert(path)
		}
		converted.WriteString(convert(path[:end]) + path[end:end+1])
		path = path[end+1:]
	}
}

func elementText(raw string) string {
	if needsEscape(raw) {
		return escape(raw)
	}
	return raw
}

func elementRaw(text string) string {
	if raw, ok := unescape(text); ok && needsEscape(raw) {
		return raw
	}
	return text
}

// needsEscape reports whether an element is invalid, or is an invalid one escaped any number of times.
func needsEscape(element string) bool {
	for ok := true; ok; element, ok = unescape(element) {
		if !utf8.ValidString(element) {
			return true
		}
	}
	return false
}

func escape(raw string) string {
	var text strings.Builder
	for len(raw) > 0 {
		r, size := utf8.DecodeRuneInString(raw)
		if r == '%' || r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&text, "%%%02X", raw[0])
		} else {
			text.WriteString(raw[:size])
		}
		raw = raw[size:]
	}
	return text.String()
}

// longestElement is more than any file system allows, even once escaped.
const longestElement = 4096

// unescape accepts only what escape writes, so it never yields a separator or "..".
func unescape(text string) (raw string, ok bool) {
	if len(text) > longestElement {
		return text, false
	}
	raw, err := url.PathUnescape(text)
	return raw, err == nil && raw != text && escape(raw) == text
}
