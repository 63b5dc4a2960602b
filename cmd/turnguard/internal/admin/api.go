package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/explain"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/internal/approval"
)

const apiTimeout = 30 * time.Second

var errBadQuery = errors.New("bad query")

type apiError struct {
	Error string `json:"error"`
}

// api serves the result of answer as JSON.
func api[T any](answer func(*http.Request) (T, error)) http.Handler {
	return serve(answer, func(w http.ResponseWriter, result T) { reply(w, http.StatusOK, result) })
}

// file is YAML for the browser to save.
type file struct{ name, text string }

func download(answer func(*http.Request) (file, error)) http.Handler {
	return serve(answer, func(w http.ResponseWriter, f file) {
		w.Header().Set("Content-Type", "application/yaml")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.name}))
		_, _ = io.WriteString(w, f.text) // fails only if the client has left
	})
}

func serve[T any](answer func(*http.Request) (T, error), write func(http.ResponseWriter, T)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), apiTimeout)
		defer cancel()
		result, err := answer(r.WithContext(ctx))
		switch {
		case errors.Is(err, errBadQuery):
			refuse(w, http.StatusBadRequest, err.Error())
		case errors.Is(err, errNeedsToken):
			refuse(w, http.StatusForbidden, err.Error())
		case errors.Is(err, journal.ErrNoFinding), errors.Is(err, approval.ErrNotFound):
			refuse(w, http.StatusNotFound, err.Error())
		case errors.Is(err, journal.ErrAmbiguous), errors.Is(err, journal.ErrIncomplete), errors.Is(err, approval.ErrDecided):
			refuse(w, http.StatusConflict, err.Error())
		case err != nil:
			refuse(w, http.StatusServiceUnavailable, "the store failed: "+err.Error())
		default:
			write(w, result)
		}
	})
}

func refuse(w http.ResponseWriter, status int, why string) { reply(w, status, apiError{why}) }

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has left
}

func parameter(r *http.Request, name string) string {
	return strings.TrimSpace(r.URL.Query().Get(name))
}

// duration reads a parameter such as 6h.
func duration(r *http.Request, name string, otherwise time.Duration) (time.Duration, error) {
	text := parameter(r, name)
	if text == "" {
		return otherwise, nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 || d > journal.MaxPeriod {
		return 0, fmt.Errorf("%w: %s must be a duration such as 6h, up to %s", errBadQuery, name, journal.MaxPeriod)
	}
	return d, nil
}

// since is the start of the period that a request asks about.
func since(r *http.Request) (time.Time, error) {
	window, err := duration(r, "window", time.Hour)
	return time.Now().Add(-window), err
}

// tenants returns the digests of the tenant that a request names, or else "" alone.
func (o Options) tenants(r *http.Request) []string {
	return o.State().Config.TenantDigests(parameter(r, "tenant"))
}

func (o Options) noText() bool { return !o.State().Config.Audit.Text }

func (o Options) query(r *http.Request) (explain.Query, error) {
	q := explain.Query{ID: parameter(r, "id"), Tenant: parameter(r, "tenant"), NoText: o.noText()}
	q.Whole = parameter(r, "whole") == "1"
	if q.ID == "" {
		return q, fmt.Errorf("%w: id must name a request or a conversation", errBadQuery)
	}
	return q, nil
}

func (o Options) explain(r *http.Request) (report *explain.Report, err error) {
	q, err := o.query(r)
	if err != nil {
		return nil, err
	}
	for _, q.Tenant = range o.tenants(r) {
		report, err = explain.Explain(r.Context(), o.Journal.Reader, q)
		if err != nil || len(report.Conversations) > 0 {
			break
		}
	}
	return report, err
}
