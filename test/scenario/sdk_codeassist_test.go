package scenario

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

// Code Assist has no SDK. As Gemini CLI does, the tap puts what Google's SDK writes in an envelope.

func intoCodeAssist(req *http.Request, body string) string {
	version, method, _ := strings.Cut(req.URL.Path, "/models/"+model)
	req.URL.Path, req.URL.RawPath = path.Dir(version)+"/v1internal"+method, ""
	return fmt.Sprintf(`{"model":%q,"project":"garden","request":%s}`, model, body)
}

// outOfCodeAssist reads only lines that start with "data: ". An error goes on bare, for the SDK to report.
func outOfCodeAssist(w io.Writer, stream io.Reader) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 1<<24)
	for lines.Scan() {
		data, isData := strings.CutPrefix(lines.Text(), "data: ")
		if response := gjson.Get(data, "response"); isData && response.Exists() {
			fmt.Fprintf(w, "data: %s\n\n", response.Raw)
		} else if isData {
			fmt.Fprintf(w, "%s\n\n", data)
		}
	}
	return lines.Err()
}
