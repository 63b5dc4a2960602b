package fake

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // ValidFiles decodes it
	_ "image/png"  // the same
	"strings"

	"github.com/tidwall/gjson"
)

// Rule is a rule of form that only some providers have.
type Rule func(*Request) error

// Window refuses a request of more than size bytes.
func Window(size int) Rule {
	return func(r *Request) error {
		if len(r.Body) > size {
			return fmt.Errorf("prompt is too long: %d tokens > %d maximum", len(r.Body)/4, size/4)
		}
		return nil
	}
}

// NothingEmpty refuses an empty result, and a turn with nothing in it.
func NothingEmpty(r *Request) error {
	for i, t := range r.Turns {
		if strings.TrimSpace(t.Text) == "" && len(t.Calls)+len(t.Results)+len(t.Other) == 0 {
			return fmt.Errorf("turn %d is empty", i)
		}
		for _, result := range t.Results {
			if result.Text == "" && len(t.Other) == 0 {
				return fmt.Errorf("turn %d has a result whose content is empty", i)
			}
		}
	}
	return nil
}

// ReasoningBack wants reasoning beside every call, as DeepSeek does.
func ReasoningBack(r *Request) error {
	for _, t := range r.Turns {
		if len(t.Calls) > 0 && t.Thinking == "" {
			return errors.New("the reasoning in the thinking mode must be passed back to the API")
		}
	}
	return nil
}

// ValidFiles decodes every inline image, and refuses one that is broken, mislabelled or over maxSide pixels.
func ValidFiles(maxSide int) Rule {
	var check func(v gjson.Result) error
	check = func(v gjson.Result) (err error) {
		if header, data, ok := strings.Cut(v.Str, ";base64,"); ok && strings.HasPrefix(header, "data:image/") {
			return checkImage(strings.TrimPrefix(header, "data:"), data, maxSide)
		}
		if !v.IsObject() && !v.IsArray() {
			return nil
		}
		for _, data := range v.Get("images").Array() { // Ollama's, which have no declared type
			if err := checkImage("", data.Str, maxSide); err != nil {
				return err
			}
		}
		declared := cmp.Or(v.Get("media_type").Str, v.Get("mimeType").Str, v.Get("mime_type").Str)
		if strings.HasPrefix(declared, "image/") {
			return checkImage(declared, v.Get("data").Str, maxSide)
		}
		if format := v.Get("image.format"); format.Exists() {
			return checkImage("image/"+format.Str, v.Get("image.source.bytes").Str, maxSide)
		}
		v.ForEach(func(_, child gjson.Result) bool {
			err = check(child)
			return err == nil
		})
		return err
	}
	return func(r *Request) error { return check(gjson.Parse(r.Body)) }
}

func checkImage(declared, data string, maxSide int) error {
	decoded, _ := base64.StdEncoding.DecodeString(data) // what does not decode is no image either
	picture, format, err := image.Decode(bytes.NewReader(decoded))
	switch {
	case err != nil:
		return errors.New("could not process image")
	case declared != "" && declared != "image/"+format:
		return fmt.Errorf("image does not match the provided media type %s", declared)
	case max(picture.Bounds().Dx(), picture.Bounds().Dy()) > maxSide:
		return fmt.Errorf("image dimensions exceed max allowed size: %d pixels", maxSide)
	}
	return nil
}
