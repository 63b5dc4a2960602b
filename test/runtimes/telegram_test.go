//go:build linux

package runtimes

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// telegram is as much of the Bot API as one private chat needs.
type telegram struct {
	toBot   chan string
	fromBot chan seen
	serial  atomic.Int64

	// polling lets one getUpdates in at a time, and guards the newest update, which stays until it is confirmed.
	polling  sync.Mutex
	update   string
	updateID int64
}

const (
	telegramBot  = `{"id":1,"is_bot":true,"first_name":"Gardener","username":"gardener_bot"}`
	telegramUser = `{"id":7,"is_bot":false,"first_name":"User"}`
)

func newTelegram() *telegram {
	return &telegram{toBot: make(chan string, 1), fromBot: make(chan seen, 64)}
}

// send writes to the bot, and returns what it sends up to its next text message.
// Whatever comes after that is seen with the answer to the next.
func (tg *telegram) send(ctx context.Context, text string) (got seen, err error) {
	tg.toBot <- text
	for got.text == "" {
		select {
		case message := <-tg.fromBot:
			got = seen{message.text, append(got.files, message.files...)}
		case <-ctx.Done():
			return got, fmt.Errorf("no answer to %q: %w", text, ctx.Err())
		}
	}
	return got, nil
}

func (tg *telegram) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	result := "true"
	switch path.Base(req.URL.Path) {
	case "getMe":
		result = telegramBot
	case "getUpdates":
		body, _ := io.ReadAll(req.Body)
		result = tg.updates(gjson.GetBytes(body, "offset").Int())
	case "sendMessage":
		body, _ := io.ReadAll(req.Body)
		text := gjson.GetBytes(body, "text").Str
		tg.fromBot <- seen{text: text}
		result = tg.message(telegramBot, text)
	case "sendDocument":
		tg.fromBot <- seen{files: uploads(req)}
		result = tg.message(telegramBot, "")
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"ok":true,"result":%s}`, result)
}

// updates repeats an update until a later offset confirms it, as Telegram does. A bot gives up polls when it is
// busy, and the message that went to such a poll would be lost.
func (tg *telegram) updates(offset int64) string {
	tg.polling.Lock()
	defer tg.polling.Unlock()
	if tg.update != "" && offset <= tg.updateID {
		return tg.update
	}
	select {
	case text := <-tg.toBot:
		tg.updateID = tg.serial.Add(1)
		tg.update = fmt.Sprintf(`[{"update_id":%d,"message":%s}]`, tg.updateID, tg.message(telegramUser, text))
		return tg.update
	case <-time.After(time.Second):
		return "[]"
	}
}

func (tg *telegram) message(from, text string) string {
	return fmt.Sprintf(`{"message_id":%d,"date":%d,"chat":{"id":7,"type":"private"},"from":%s,"text":%s}`,
		tg.serial.Add(1), time.Now().Unix(), from, encode(text))
}

func uploads(req *http.Request) (names []string) {
	if req.ParseMultipartForm(1<<20) != nil {
		return nil
	}
	for _, files := range req.MultipartForm.File {
		for _, file := range files {
			names = append(names, file.Filename)
		}
	}
	return names
}
