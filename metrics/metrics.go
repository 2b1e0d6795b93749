// Package metrics exports a loader's measurements to Prometheus.
//
//	registry.MustRegister(metrics.NewCollector(loader))
//
// To register several loaders, tell them apart with prometheus.WrapRegistererWith.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/stoker-ml/stoker/engine"
)

// NewCollector reads the loader's measurements at each scrape. Its labels come from the pipeline, never from the data.
func NewCollector(loader *engine.Loader) prometheus.Collector { return collector{loader} }

type collector struct{ loader *engine.Loader }

// Describe covers every family even if it has no samples yet.
func (collector) Describe(out chan<- *prometheus.Desc) {
	for _, family := range families {
		out <- family.desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	stats := c.loader.Stats()
	for _, family := range families {
		family.read(&stats, func(value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(family.desc, family.kind, value, labels...)
		})
	}
}

type (
	emit   func(value float64, labels ...string)
	reader func(*engine.Stats, emit)
	family struct {
		desc *prometheus.Desc
		kind prometheus.ValueType
		read reader
	}
)

func counter(name, help string, read reader, labels ...string) family {
	return family{prometheus.NewDesc("stoker_"+name+"_total", help, labels, nil), prometheus.CounterValue, read}
}

func gauge(name, help string, read reader, labels ...string) family {
	return family{prometheus.NewDesc("stoker_"+name, help, labels, nil), prometheus.GaugeValue, read}
}
