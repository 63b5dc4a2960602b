// Package metrics counts traffic and guard activity for Prometheus. Every
// label's values come from the config or from a bounded set, never from traffic.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const namespace = "turnguard"

// Metrics is one server's registry. It is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry
	factory  promauto.Factory
	traffic  *traffic
	guards   *guards

	storeErrors *prometheus.CounterVec
	configInfo  *prometheus.GaugeVec
	reloadOK    prometheus.Gauge
	reloadTime  prometheus.Gauge
}

// New returns an empty registry, with Go's and the process's own metrics.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	f := promauto.With(registry)
	return &Metrics{
		registry:    registry,
		factory:     f,
		traffic:     newTraffic(f),
		guards:      newGuards(f),
		storeErrors: counter(f, "store_errors_total", "Store operations that failed.", "operation"),
		configInfo:  f.NewGaugeVec(gaugeOpts("config_info", "Always 1; hash identifies the config in use."), []string{"hash"}),
		reloadOK:    f.NewGauge(gaugeOpts("config_last_reload_successful", "Whether the last attempt to load the config succeeded.")),
		reloadTime:  f.NewGauge(gaugeOpts("config_last_reload_success_timestamp_seconds", "When the config in use was loaded.")),
	}
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	// A compressor takes more memory than the rest of an idle proxy's heap.
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true})
}

// Loaded notes that a config with these policies came into use.
func (m *Metrics) Loaded(hash string, policies []string) {
	m.configInfo.Reset()
	m.configInfo.WithLabelValues(hash).Set(1)
	m.reloadOK.Set(1)
	m.reloadTime.SetToCurrentTime()
	for _, policy := range policies {
		m.guards.zero(policy)
	}
}

// LoadFailed notes that a new config was refused.
func (m *Metrics) LoadFailed() { m.reloadOK.Set(0) }

// Dropped exposes a queue's running total of losses. Call it once for each what.
func (m *Metrics) Dropped(what string, total func() uint64) {
	m.factory.NewCounterFunc(prometheus.CounterOpts{
		Namespace:   namespace,
		Name:        "dropped_total",
		Help:        "Records that were dropped so that traffic would not wait.",
		ConstLabels: prometheus.Labels{"what": what},
	}, func() float64 { return float64(total()) })
}

// Buffered exposes how much of limits.buffered is in use.
func (m *Metrics) Buffered(bytes func() int) {
	m.factory.NewGaugeFunc(gaugeOpts("buffered_bytes", "Bytes of requests and replies held in memory."),
		func() float64 { return float64(bytes()) })
}

func counter(f promauto.Factory, name, help string, labels ...string) *prometheus.CounterVec {
	return f.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels)
}

func gaugeOpts(name, help string) prometheus.GaugeOpts {
	return prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}
}
