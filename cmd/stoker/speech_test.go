package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/testenv"
)

func soundFile(t *testing.T, sourceKeys, steps string) string {
	return pipelineFile(t, fmt.Sprintf("params: {data: }\nsource: {op: audio_folder, root: $data, %s}\ngraph: [%s, {op: pad_batch}]\noutputs: [audio]\n", sourceKeys, steps))
}

// realSpeech is a folder with LibriSpeech's clips at 16 kHz and spoken digits at 8 kHz.
func realSpeech(t *testing.T) string {
	folder := t.TempDir()
	for _, name := range []string{"librispeech-dali", "fsdd"} {
		if err := os.Symlink(testenv.Corpus(t, "audio", name), filepath.Join(folder, name)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestSpeechStepsMatchTorchaudio(t *testing.T) {
	t.Parallel()
	const (
		decode = "{op: decode_audio}, "
		at16k  = decode + "{op: resample, sample_rate: 16000}, "
		small  = at16k + "{op: crop_time, seconds: 0.1, at: center}, {op: spectrogram, n_fft: 64, hop_length: 32}, "
	)
	speech, generated, c := realSpeech(t), repository(t, "testdata", "speech"), comparisons{t: t}
	for _, one := range []struct {
		data, steps, measure, python string
		tolerance                    float64
	}{
		{speech, at16k + "{op: spectrogram, hop_length: 160}, {op: mel, n_mels: 80}, {op: to_decibels, top_db: 80}",
			"values", "T.AmplitudeToDB(top_db=80)(T.MelSpectrogram(hop_length=160, n_mels=80)(y))", 0.01},
		{speech, at16k + "{op: spectrogram, n_fft: 512, win_length: 400, pad_mode: constant, power: 1}, " +
			"{op: mel, n_mels: 64, f_min: 60, f_max: 7600, mel_scale: slaney, norm: slaney}, {op: to_decibels, multiplier: 20, amin: 1e-4}",
			"values", "F.amplitude_to_DB(T.MelSpectrogram(n_fft=512, win_length=400, pad_mode='constant', power=1, " +
				"n_mels=64, f_min=60, f_max=7600, mel_scale='slaney', norm='slaney')(y), 20, 1e-4, 0)", 0.01},
		{speech, at16k + "{op: spectrogram, hop_length: 160}, {op: slice, index: '..., :-1'}, {op: mel, n_mels: 80, mel_scale: slaney, norm: slaney}, " +
			"{op: to_decibels, multiplier: 1, top_db: 8}, {op: normalize, mean: -4, std: 4}", // Whisper's
			"values", "(F.amplitude_to_DB(T.MelSpectrogram(hop_length=160, n_mels=80, mel_scale='slaney', norm='slaney')(y)[:, :-1], 1, 1e-10, 0, 8) + 4) / 4", 1e-4},
		{speech, decode + "{op: spectrogram, n_fft: 441, window: hamming, center: false}",
			"shares", "T.Spectrogram(441, window_fn=torch.hamming_window, center=False)(x)", 2e-6},
		{generated, "{op: decode_audio, mono: false}, {op: spectrogram, n_fft: 1024}, {op: to_decibels, top_db: 50}",
			"values", "T.AmplitudeToDB(top_db=50)(T.Spectrogram(1024)(stereo))", 0.01},
		{generated, "{op: decode_audio, mono: false}, {op: resample, sample_rate: 22050}", "values", "resampled(stereo, rate, 22050)", 1e-6},
		{speech, decode + "{op: resample, sample_rate: 6000, lowpass_filter_width: 16, rolloff: 0.9}",
			"values", "resampled(x, rate, 6000, lowpass_filter_width=16, rolloff=0.9)", 1e-6},
		{speech, at16k + "{op: crop_time, seconds: 1, at: start, pad_if_needed: true}", "values", "torch.cat([y, torch.zeros(16000)])[:16000]", 1e-6},
		{speech, decode + "{op: crop_time, seconds: 0.5, at: center}", "values", "x[max(len(x) - rate // 2, 0) // 2:][:rate // 2]", 0},
		{speech, decode + "{op: pad_time, before: 0.25, after: 0.5, at_least: 2}",
			"values", "torch.cat([torch.zeros(rate // 4), x, torch.zeros(max(rate // 2, rate * 7 // 4 - len(x)))])", 0},
		{speech, decode + "{op: gain, decibels: [-7, -7]}", "shares", "F.gain(x, -7)", 2e-7},
		{speech, decode + "{op: add_noise, snr: 20}", "snr", "x", 0.5},
		{generated, small + "{op: frequency_mask, width: 20}", "masks", "T.FrequencyMasking(20)", 0.06},
		{generated, small + "{op: time_mask, width: 40, max_share: 0.3}", "masks", "T.TimeMasking(40, p=0.3)", 0.06},
	} {
		sourceKeys := map[string]string{"masks": "epoch_size: 2000"}[one.measure]
		c.add(comparison{Measure: one.measure, Data: one.data, Python: one.python, name: one.steps, tolerance: one.tolerance}, soundFile(t, sourceKeys, one.steps))
	}
	c.measureBy(testenv.Tool(t, "formats", "bin", "python"), "torchaudio_reference.py")
}

// soundBranches has the ways that a spectrogram can take: to the GPU whole, in part or not at all.
const soundBranches = `
params: {data: }
source: {op: audio_folder, root: $data, shuffle: true, group_by_length: 5}
graph:
  - {op: decode_audio, mono: false, out: stereo}
  - {op: crop_time, seconds: 0.2}
  - {op: spectrogram, n_fft: 45, power: 1, pad_mode: constant}
  - {op: to_decibels, top_db: 30, p: 0.7}
  - op: decode_audio
  - {op: resample, sample_rate: 6000}
  - {op: gain, decibels: 6}
  - {op: add_noise, snr: [5, 30], p: 0.5}
  - {op: crop_time, seconds: 0.4, pad_if_needed: true}
  - {op: spectrogram, n_fft: 128, win_length: 100, out: features}
  - {op: frequency_mask, width: 9, p: 0.3}
  - {op: mel, n_mels: 20, out: bands}
  - {op: to_decibels, top_db: 60}
  - op: views
    count: 2
    steps: [{op: one_of, choices: [{op: time_mask, width: 9, count: 3, value: -3}, {op: frequency_mask, width: 5}, {op: flip, p: 1}]}]
  - {op: to_decibels, in: features, device: cpu}
  - {op: time_mask, width: 20}
  - {op: pad_batch, multiple: 2, fill: -1}
outputs: [stereo, bands, features, audio]
`

func TestSpeechMistakesAreNamed(t *testing.T) {
	t.Parallel()
	for steps, want := range map[string]string{
		"{op: spectrogram}, {op: mel}": "add - {op: resample",
		"{op: resample, sample_rate: 8000}, {op: spectrogram}, {op: slice, index: ':99'}, {op: mel}": "only below mel",
		"{op: resample, sample_rate: 8000}, {op: spectrogram}, {op: mel, f_max: 8000}":               "do not fit clips at 8000 Hz",
		"{op: spectrogram}, {op: mel, sample_rate: 16000}":                                           "Hz, but sample_rate is 16000",
		"{op: resample, sample_rate: 8000, p: 0.5}":                                                  "cannot apply to only some samples",
		"{op: to_decibels}":                                                                "op: spectrogram",
		"{op: spectrogram, n_fft: 9973}":                                                   "prime factor",
		"{op: spectrogram, win_length: 512}":                                               "does not fit a frame of 400",
		"{op: crop_time, seconds: 0.01}, {op: spectrogram}":                                "lengthen it with pad_time",
		"{op: pad_time, after: 30}, {op: spectrogram, n_fft: 16384, hop_length: 1}":        "the limit is",
		"{op: spectrogram, device: cuda}, {op: to_decibels, device: cpu}":                  "cannot run on the GPU",
		"{op: resample, sample_rate: 768000}, {op: pad_time, at_least: 3600, after: 3600}": "the limit is",
	} {
		result := finish(t, stokerCommand(t, "run", soundFile(t, "", "{op: decode_audio}, "+steps), "--set", "data="+repository(t, "testdata", "speech")))
		if result.status == 0 || !strings.Contains(result.stderr, want) {
			t.Errorf("%s: exit status %d\n%s", steps, result.status, result.stderr)
		}
	}
}
