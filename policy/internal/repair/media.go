package repair

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"net/http"
	"strings"

	"golang.org/x/image/webp"

	"github.com/turnguard/turnguard/internal/transcript"
)

const pdf = "application/pdf"

// imageHeaders read an image's size, and none of its pixels.
var imageHeaders = map[string]func(io.Reader) (image.Config, error){
	"image/png":  png.DecodeConfig,
	"image/jpeg": jpeg.DecodeConfig,
	"image/gif":  gif.DecodeConfig,
	"image/webp": webp.DecodeConfig,
}

// endMarks are what a whole file of each type has near its end.
var endMarks = map[string]string{"image/png": "IEND", "image/jpeg": "\xff\xd9", pdf: "%%EOF"}

// A file is what the two ends of an inline file show.
type file struct {
	// declared is the media type that the request gives, and actual the one that the bytes have.
	declared, actual string
	// size is the length of the base64, which is what providers limit.
	size int
	// side is the longer side of an image, in pixels.
	side int
	// broken is set if the header is not that of the declared kind of file, and cutOff if the end is missing.
	broken, cutOff bool
}

func inspect(part transcript.Part) file {
	data := part.Data.Str()
	f := file{declared: part.MediaType()}
	if url, isURL := strings.CutPrefix(data, "data:"); isURL {
		var header string
		header, data, _ = strings.Cut(url, ",")
		f.declared, _, _ = strings.Cut(header, ";")
	}
	f.size = len(data)
	f.declared = strings.ToLower(f.declared)
	isImage := imageHeaders[f.declared] != nil || f.declared == "image/jpg"
	if !part.Data.Exists() || !isImage && f.declared != pdf {
		return f
	}
	const sniffed = 512
	head, _ := io.ReadAll(io.LimitReader(decode(data), sniffed)) // a short head shows as broken
	f.actual = http.DetectContentType(head)
	if header := imageHeaders[f.actual]; isImage && header != nil {
		config, err := header(decode(data))
		f.side = max(config.Width, config.Height)
		f.broken = err != nil || min(config.Width, config.Height) == 0
	} else {
		f.broken = isImage || !bytes.Contains(head, []byte("%PDF-"))
	}
	// The tail starts at a multiple of four, so that it decodes by itself.
	const tailLength = 4 << 10
	tail, err := io.ReadAll(decode(data[max(0, len(data)-tailLength)&^3:]))
	if mark := []byte(endMarks[f.actual]); err != nil || !bytes.Contains(tail, mark) {
		// Cameras put more data after the end, and some runtimes break the base64 into lines.
		whole, _ := io.ReadAll(decode(data))
		f.cutOff = !bytes.Contains(whole, mark)
	}
	return f
}

// mislabelled reports whether f is a sound image of another type than it claims.
func (f file) mislabelled() bool { return !f.broken && f.side > 0 && f.actual != f.declared }

// decode reads base64 in either alphabet, padded or not.
func decode(data string) io.Reader {
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(data, "-_") {
		encoding = base64.RawURLEncoding
	}
	return base64.NewDecoder(encoding, strings.NewReader(strings.TrimRight(data, "=")))
}
