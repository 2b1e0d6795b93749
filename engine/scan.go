package engine

import (
	"cmp"
	"context"

	"github.com/stoker-ml/stoker/executor"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/seekindex"
)

// ScanProgress is how far a scan has come.
type ScanProgress struct {
	Read, Total, Bad int
	// IndexPath is the file that holds the seek indexes of Indexed images, once the scan is complete.
	Indexed   int
	IndexPath string
}

// Scan reads and decodes every sample of the source, whatever the rank or the subset, and stores
// the seek indexes in the user's cache folder if it can, and the source's index file if it names one.
// It calls visit after each sample, with nil for a good one.
func (p *Pipeline) Scan(ctx context.Context, visit func(ScanProgress, *SampleError), options ...Option) (ScanProgress, error) {
	s, err := p.configure(options)
	if err != nil {
		return ScanProgress{}, err
	}
	progress, err := s.scan(ctx, visit)
	return progress, typed(err)
}

func (s *setup) scan(ctx context.Context, visit func(ScanProgress, *SampleError)) (progress ScanProgress, err error) {
	storesIndexes := s.plan.Settings.SeekIndex
	s.plan.Settings.SeekIndex, s.plan.Settings.BatchSize, s.plan.Settings.Prefetch = false, 1, 1
	config := executor.Config{Plan: s.plan}
	if config.Dataset, err = s.openSource(ctx); err != nil {
		return progress, err
	}
	defer func() { err = cmp.Or(err, closeDataset(config.Dataset)) }()
	if s.streamed != nil {
		return progress, fault.Errorf(InvalidPipeline, "a stream cannot be scanned, since it has no list of samples")
	}
	if writer, writes := config.Dataset.(contract.IndexWriter); writes {
		if err = writer.WriteIndex(); err != nil {
			return progress, err
		}
	}
	if config.Budget, err = s.budgetFor(config.Dataset, 0); err != nil {
		return progress, err
	}
	config.Budget.Caches = 0 // each sample comes once
	scanner, err := executor.New(config)
	if err != nil {
		return progress, err
	}
	defer func() { err = cmp.Or(err, scanner.Close()) }()

	progress.Total = config.Dataset.Len()
	count := func(bad *SampleError) {
		if progress.Read++; bad != nil {
			progress.Bad++
		}
		visit(progress, bad)
	}
	var scanErr error
	scanned := false
	scan := func(indexes *seekindex.Writer) error {
		scanned, scanErr = true, scanner.Scan(ctx, indexes, count)
		return scanErr
	}
	if storesIndexes {
		path, indexed, err := seekindex.Store(config.Dataset.Location(), scan)
		if progress.IndexPath, progress.Indexed = path, indexed; err != nil && scanErr == nil {
			s.log.Warn("cannot store the seek indexes, so each run learns them anew; set XDG_CACHE_HOME to another folder", "because", err.Error())
		}
	}
	if !scanned {
		scanErr = scan(nil)
	}
	return progress, scanErr
}
