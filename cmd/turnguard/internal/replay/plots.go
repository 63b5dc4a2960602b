package replay

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// The plotting area, in the units of the SVG that html.go writes.
const plotWidth, plotHeight = 400.0, 200.0

// plot is a line chart, laid out.
type plot struct {
	Title, XLabel string
	Lines         []line
	X, Y          []tick
}

type line struct{ Name, Class, Path string }

type tick struct {
	At    float64
	Label string
}

// series is a line's data. Its x runs from 0 to 1, and its y is NaN where it has no value.
type series struct {
	name, class string
	x, y        []float64
}

func (r *Report) plots() []plot {
	rate := func(bucket []sample, width time.Duration) float64 { return float64(len(bucket)) / width.Seconds() }
	slowest := ofReplies(func(p Percentiles) float64 { return p.Max })
	median := ofReplies(func(p Percentiles) float64 { return p.P50 })
	return []plot{
		byPercentile("Added by the proxy, ms",
			curve("latency", "proxy", r.Added.Latency), curve("first byte", "other", r.Added.FirstByte)),
		byPercentile("Latency, ms", curve("direct", "direct", r.Direct.Latency), curve("proxy", "proxy", r.Proxy.Latency)),
		byPercentile("Time to first byte, ms",
			curve("direct", "direct", r.Direct.FirstByte), curve("proxy", "proxy", r.Proxy.FirstByte)),
		r.overTime("Replies a second", rate),
		r.overTime("Median reply, ms", median),
		r.overTime("Slowest reply, ms", slowest),
	}
}

// ofReplies has no value for an interval with no replies: at 0 ms, a frozen proxy would look fast.
func ofReplies(pick func(Percentiles) float64) func([]sample, time.Duration) float64 {
	return func(bucket []sample, _ time.Duration) float64 {
		if len(bucket) == 0 {
			return math.NaN()
		}
		return pick(percentiles(times(bucket, latency)))
	}
}

// nines is how far a percentile plot reaches. Each nine gets equal room, which shows the tail.
const nines = 3

func curve(name, class string, p Percentiles) series {
	const steps = 150
	s := series{name: name, class: class}
	for i := range steps + 1 {
		x := float64(i) / steps
		s.x, s.y = append(s.x, x), append(s.y, millis(rank(p.sorted, 1-math.Pow(10, -nines*x))))
	}
	return s
}

func byPercentile(title string, all ...series) plot {
	p := layOut(title, all)
	p.XLabel = "percentile"
	for _, percent := range []float64{0, 50, 90, 99, 99.9} {
		p.X = append(p.X, tick{math.Round(-math.Log10(1-percent/100) / nines * plotWidth), fmt.Sprintf("p%g", percent)})
	}
	return p
}

func (r *Report) overTime(title string, value func(bucket []sample, width time.Duration) float64) plot {
	span := max(r.Direct.Seconds, r.Proxy.Seconds)
	count := min(max(r.Proxy.Requests/20, 4), 60)
	width := time.Duration(span*float64(time.Second))/time.Duration(count) + 1
	timeline := func(name string, run Run) series {
		buckets := make([][]sample, int(run.Seconds/width.Seconds())+1)
		for _, s := range run.samples {
			i := min(int(s.ended/width), len(buckets)-1)
			buckets[i] = append(buckets[i], s)
		}
		s := series{name: name, class: name}
		for i, bucket := range buckets {
			s.x, s.y = append(s.x, (float64(i)+0.5)/float64(count)), append(s.y, value(bucket, width))
		}
		return s
	}
	p := layOut(title, []series{timeline("direct", r.Direct), timeline("proxy", r.Proxy)})
	p.XLabel = "seconds into the run"
	for step, i := roundStep(span), 0.0; i*step <= span; i++ {
		p.X = append(p.X, tick{math.Round(i * step / span * plotWidth), number(i * step)})
	}
	return p
}

func layOut(title string, all []series) plot {
	low, high := 0.0, 0.001
	for _, s := range all {
		for _, y := range s.y {
			if !math.IsNaN(y) {
				low, high = min(low, y), max(high, y)
			}
		}
	}
	step := roundStep(high - low)
	first, last := math.Floor(low/step), math.Ceil(high/step)
	height := func(y float64) float64 { return (last - y/step) / (last - first) * plotHeight }
	p := plot{Title: title}
	for i := first; i <= last; i++ {
		p.Y = append(p.Y, tick{math.Round(height(i * step)), number(i * step)})
	}
	for _, s := range all {
		p.Lines = append(p.Lines, line{s.name, s.class, s.path(height)})
	}
	return p
}

// path draws s as an SVG path, with a gap wherever it has no value.
func (s series) path(height func(float64) float64) string {
	var path strings.Builder
	for i, y := range s.y {
		switch {
		case math.IsNaN(y):
		case i == 0 || math.IsNaN(s.y[i-1]):
			fmt.Fprintf(&path, "M%.1f,%.1f h1 ", s.x[i]*plotWidth, height(y)) // so that a lone point shows
		default:
			fmt.Fprintf(&path, "L%.1f,%.1f ", s.x[i]*plotWidth, height(y))
		}
	}
	return path.String()
}

// roundStep returns the 1, 2 or 5 times a power of ten that cuts span into at most five parts.
func roundStep(span float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(span/5)))
	for _, m := range []float64{1, 2, 5} {
		if span/(m*power) <= 5 {
			return m * power
		}
	}
	return 10 * power
}

// number drops the noise that multiplying a step leaves.
func number(v float64) string { return strconv.FormatFloat(v, 'f', -1, 32) }
