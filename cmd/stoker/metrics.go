package main

import (
	"cmp"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/metrics"
)

// scrapeTimeout keeps a stuck scraper from holding a connection for ever.
const scrapeTimeout = 30 * time.Second

func serveMetrics(address string, loader *engine.Loader, screen *screen) (*http.Server, error) {
	listener, err := net.Listen("tcp", onLoopbackByDefault(address))
	if err != nil {
		return nil, wrongCall("cannot serve --metrics %s: %w; give a free PORT or HOST:PORT, or 0 for any free port", address, err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.NewCollector(loader), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: routes, ReadTimeout: scrapeTimeout, WriteTimeout: scrapeTimeout}
	go func() { _ = server.Serve(listener) }() // it ends when the server is closed
	screen.printf("stoker: serving http://%s/metrics\n", listener.Addr())
	return server, nil
}

func onLoopbackByDefault(address string) string {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
}
