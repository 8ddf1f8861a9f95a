// Package files reads and writes trace files and baseline files, and writes JUnit reports.
// docs/formats.md describes them.
package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cachecheck/cachecheck/internal/rows"
)

const (
	version = 1
	// maxBytes bounds a file's text. A step takes about 300 bytes.
	maxBytes = 32 << 20
)

var errTooLarge = fmt.Errorf("the file is too large: the limit is %d MiB", maxBytes>>20)

// header opens every file.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// readFile hands the file to decode, and names it in any error.
func readFile[T any](path string, decode func(io.Reader) (T, error)) (content T, err error) {
	f, err := os.Open(path)
	if err != nil {
		return content, err
	}
	defer f.Close()
	if content, err = decode(f); err != nil {
		// The cause may quote the file.
		return content, fmt.Errorf("%s: %.500s", path, rows.Escape(err.Error()))
	}
	return content, nil
}

// decode reads a JSON document of the given format.
func decode[T any](r io.Reader, format string) (document T, err error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(encoding.UTF8Validator)), maxBytes+1))
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return document, fmt.Errorf("not a %s file: it is not UTF-8 text, nor UTF-16 with a byte order mark", format)
	case err != nil:
		return document, err
	case len(data) > maxBytes:
		return document, errTooLarge
	}
	if err := checkHeader(data, format); err != nil {
		return document, err
	}
	if err := strictDecoder(data).Decode(&document); err != nil {
		return document, fmt.Errorf("damaged %s file: %w", format, err)
	}
	return document, nil
}

func checkHeader(data []byte, format string) error {
	var h header
	var syntax *json.SyntaxError
	decoder := json.NewDecoder(bytes.NewReader(data))
	switch err := decoder.Decode(&h); {
	case errors.Is(err, io.EOF):
		return errors.New("the file is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the file is truncated: its JSON ends early")
	case errors.As(err, &syntax):
		return fmt.Errorf("not a %s file: invalid JSON on line %d: %w", format, 1+bytes.Count(data[:syntax.Offset-1], []byte("\n")), err)
	case h.Format == "":
		return fmt.Errorf(`not a %s file: it has no "format" field`, format)
	case h.Format != format:
		return fmt.Errorf("not a %s file: its format is %q", format, h.Format)
	case h.Version > version:
		return fmt.Errorf("the file has format version %d, but this cachecheck reads up to %d; upgrade cachecheck", h.Version, version)
	case h.Version < 1:
		return fmt.Errorf(`damaged %s file: "version" must be a whole number from 1`, format)
	case len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0:
		return fmt.Errorf("damaged %s file: more text follows its JSON object", format)
	default:
		return nil
	}
}

// encode returns head, indented, with one more field: a list with an item on each line.
func encode[Head, Item any](head Head, listName string, items []Item) ([]byte, error) {
	text, err := json.MarshalIndent(head, "", "  ")
	if err != nil {
		return nil, err
	}
	text = fmt.Appendf(bytes.TrimSuffix(text, []byte("\n}")), ",\n  %q: [", listName)
	for i, item := range items {
		line, err := json.Marshal(item)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = fmt.Appendf(text, "\n    %s", line)
	}
	if text = toASCII(append(text, "\n  ]\n}\n"...)); len(text) > maxBytes {
		return nil, errTooLarge
	}
	return text, nil
}

// toASCII escapes the rest of Unicode, so that no code page can change what the JSON says.
func toASCII(text []byte) []byte {
	ascii := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r < utf8.RuneSelf-1 {
			ascii = append(ascii, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	return ascii
}
