// Package input reads the files that commands are given, however an editor or a log shipper has saved them.
package input

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFile bounds a file, decompressed: all of it is held in memory.
const maxFile = 2<<30 - 1

// ReadFile returns the Text of the file at path, or of standard input if that is "-". Its errors name the path.
func ReadFile(path string) ([]byte, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	data, err := Text(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// Text returns a file's text as UTF-8 with plain line ends, whether or not it is gzipped.
func Text(file io.Reader) ([]byte, error) {
	buffered := bufio.NewReader(file)
	file = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		file = unzipped
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFile))
	switch {
	case err != nil:
		return nil, err
	case len(data) == maxFile:
		return nil, errors.New("the file is over 2 GiB; split it")
	case len(bytes.TrimSpace(data)) == 0:
		return nil, errors.New("the file is empty")
	case bytes.IndexByte(data, 0) >= 0:
		return nil, errors.New("the file is not text")
	case bytes.IndexByte(data, '\r') >= 0:
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return data, nil
}

// Record is one JSON value of a file or, where no value begins, the rest of that line.
type Record struct {
	// Line and Offset say where Text begins.
	Line, Offset int
	Text         []byte
	// Err says why Text is no JSON.
	Err error
}

// Records yields the JSON values of a text: one to a line, spread over lines, or in one array.
func Records(data []byte) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		at, end, separators := 0, len(data), " \t\r\n"
		if whole := bytes.TrimSpace(data); len(whole) > len("[]") && whole[0] == '[' && json.Valid(whole) {
			at, end, separators = bytes.IndexByte(data, '[')+1, bytes.LastIndexByte(data, ']'), separators+","
		}
		for last := (Record{Line: 1}); ; at = last.Offset + len(last.Text) {
			rest := bytes.TrimLeft(data[at:end], separators)
			if len(rest) == 0 {
				return
			}
			r := Record{Offset: end - len(rest)}
			r.Line = last.Line + bytes.Count(data[last.Offset:r.Offset], []byte("\n"))
			if r.Err = json.NewDecoder(bytes.NewReader(rest)).Decode((*json.RawMessage)(&r.Text)); r.Err != nil {
				r.Text, _, _ = bytes.Cut(rest, []byte("\n"))
			}
			if last = r; !yield(r) {
				return
			}
		}
	}
}
