// Package engine loads a pipeline and feeds a trainer from it.
//
//	pipeline, err := engine.Load("imagenet-train.yaml", engine.Set("data", dir))
//	loader, err := pipeline.Open(ctx)
//	defer loader.Close()
//	for batch, err := range loader.Epoch(ctx) {
//		...
//		batch.Release()
//	}
package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stoker-ml/stoker/internal/config"
	"github.com/stoker-ml/stoker/internal/diag"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/pipelines"
)

const maxPipelineSize = 1 << 20

// Pipeline is a checked pipeline. It can be opened any number of times.
type Pipeline struct {
	plan   *plan.Plan
	text   string
	origin config.Origin
}

// Param is a value for one of a pipeline's params.
type Param struct {
	name, text string
}

// Set overrides the default of a parameter. The value is text, a number, a bool or a list of those.
func Set(name string, value any) Param {
	if encoded, err := json.Marshal(value); err == nil && encoded[0] != '"' {
		return Param{name, string(encoded)}
	}
	return Param{name, fmt.Sprint(value)}
}

// Load reads and checks a pipeline file, or else the shipped pipeline of that name. It reads no data.
// The error lists every mistake, and errors.As finds them in it as Problems.
func Load(path string, params ...Param) (*Pipeline, error) {
	origin := originOf(path, params)
	text, err := readPipeline(path)
	if shipped, isShipped := pipelines.Text(path); err != nil && isShipped {
		text, origin.Embedded = shipped, true
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Errorf(fault.InvalidPipeline, "%s is neither a file nor a shipped pipeline; %s",
			path, diag.Suggest(strings.TrimSuffix(filepath.Base(path), ".yaml"), pipelines.Names()))
	} else if err != nil {
		return nil, &fault.Error{Reason: fault.InvalidPipeline, Err: err}
	}
	return parse(text, origin)
}

// Parse is Load for YAML or JSON text. Relative paths in it start at the working folder.
func Parse(text string, params ...Param) (*Pipeline, error) {
	return parse(text, originOf("pipeline", params))
}

func originOf(path string, params []Param) config.Origin {
	origin := config.Origin{Name: path, Folder: filepath.Dir(path), Params: map[string]string{}}
	for _, param := range params {
		origin.Params[param.name] = param.text
	}
	return origin
}

func parse(text string, origin config.Origin) (*Pipeline, error) {
	if len(text) > maxPipelineSize {
		return nil, fault.Errorf(InvalidPipeline, "%s is larger than 1 MiB, the limit for a pipeline file", origin.Name)
	}
	report := diag.NewReport(origin.Name, text)
	file := config.Parse(text, origin, report)
	if file == nil {
		return nil, report.Err()
	}
	built, err := plan.Build(file)
	if err != nil {
		return nil, err
	}
	if built.Name == "" {
		built.Name = strings.TrimSuffix(filepath.Base(origin.Name), filepath.Ext(origin.Name))
	}
	return &Pipeline{plan: built, text: text, origin: origin}, nil
}

func readPipeline(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxPipelineSize+1))
	return string(text), err
}

// Name is the pipeline's name, or else its file's.
func (p *Pipeline) Name() string { return p.plan.Name }

// Check reports what would keep Open from starting with these options, as far as that shows without reading data.
func (p *Pipeline) Check(options ...Option) error {
	_, err := p.configure(options)
	return err
}

// Explain describes the plan that Open would run: shapes, fused steps, placement and memory.
func (p *Pipeline) Explain(options ...Option) (string, error) {
	run, err := p.configure(options)
	if err != nil {
		return "", err
	}
	budget, err := run.budget(0)
	if err != nil {
		return "", err
	}
	return run.plan.Explain(run.expectedDevice(), budget), nil
}

// Mermaid draws the plan as a Mermaid flowchart.
func (p *Pipeline) Mermaid(options ...Option) (string, error) {
	run, err := p.configure(options)
	if err != nil {
		return "", err
	}
	return run.plan.Mermaid(run.expectedDevice()), nil
}
