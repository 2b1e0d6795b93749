package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/stoker-ml/stoker/internal/simcuda"
	"github.com/stoker-ml/stoker/internal/testenv"
	"github.com/stoker-ml/stoker/pipelines"
)

// branches has what the shipped pipelines lack: several outputs and passes, a cache, borders and other types.
const branches = `
params: {data: }
source: {op: image_folder, root: $data, shuffle: true}
graph:
  - {op: decode_image, mode: gray, reduce_to: 40, out: gray}
  - {op: random_resized_crop, size: [17, 33], interpolation: lanczos}
  - {op: normalize, dtype: bfloat16}
  - {op: decode_image, dtype: uint16, out: deep}
  - {op: random_crop, size: 19, pad_if_needed: true}
  - op: decode_image
  - {op: random_crop, size: 40, padding: 30, padding_mode: reflect, out: patch}
  - {op: resize, size: 48, in: image, interpolation: bicubic}
  - op: cache
  - {op: flip, p: 0.5, direction: vertical}
  - {op: random_resized_crop, size: 40, p: 0.7}
  - {op: center_crop, size: 40}
  - {op: flip, p: 0.5, in: [image, patch]}
  - {op: normalize, in: image, dtype: float16, layout: hwc}
outputs: [image, patch, gray, deep, label]
`

// augmentations has every colour step, policy and mixing step, on colour and gray images.
const augmentations = `
params: {data: }
source: {op: image_folder, root: $data, shuffle: true}
graph:
  - {op: decode_image, mode: gray, out: gray}
  - {op: random_resized_crop, size: [21, 35]}
  - &timm {op: rand_augment, timm: rand-m9-n4-mstd2-inc1}
  - &jitter {op: color_jitter, brightness: 0.4, contrast: 0.4, saturation: 0.4, hue: 0.2}
  - {op: auto_augment, policy: svhn, interpolation: bicubic}
  - {op: random_erasing, p: 0.5, value: 9}
  - op: decode_image
  - {op: random_resized_crop, size: [45, 38]}
  - {op: random_erasing, p: 0.5, value: random}
  - *jitter
  - {op: grayscale, p: 0.2}
  - {op: solarize, p: 0.3, threshold: 150}
  - {op: posterize, p: 0.3, bits: 5}
  - {op: invert, p: 0.3}
  - {op: flip, p: 0.5}
  - {op: equalize, p: 0.3}
  - {op: autocontrast, p: 0.3}
  - {op: sharpness, p: 0.5, sharpness_factor: 2}
  - {op: gaussian_blur, p: 0.5, kernel_size: [5, 9]}
  - {op: rand_augment, fill: [1, 2, 3]}
  - *timm
  - {op: trivial_augment, interpolation: bilinear}
  - op: auto_augment
  - {op: gaussian_noise, p: 0.5, sigma: 0.05}
  - {op: normalize, mean: 0.4, dtype: float16}
  - {op: random_erasing, p: 0.5, value: random, count: [1, 3]}
  - {op: one_hot, classes: 5, smoothing: 0.1}
%s
outputs: [image, gray, label]
`

const mixing = `
  - {op: mixup, p: 0.7}
  - {op: one_of, choices: [{op: cutmix, pairing: flip}, {op: mixup, alpha: 0.2, pairing: flip}, {op: cutmix}]}`

func digestOf(t *testing.T, pipeline, data string, flags ...string) string {
	t.Helper()
	return stoker(t, append([]string{"run", pipeline, "--set", "data=" + data, "--digest", "--device", "cpu"}, flags...)...)
}

// buildCommand builds the command for a level of amd64, and without the race detector, which makes the portable kernels slow.
func buildCommand(t *testing.T, level string) string {
	binary := filepath.Join(t.TempDir(), "stoker.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", binary, ".")
	build.Env = append(os.Environ(), "GOAMD64="+level)
	succeed(t, build)
	return binary
}

func TestDigestDependsOnNoSetting(t *testing.T) {
	t.Parallel()
	v1, v3 := buildCommand(t, "v1"), ""
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI2 {
		v3 = buildCommand(t, "v3") // which lets the compiler fuse multiplications and additions
	}
	t.Run("testdata", func(t *testing.T) { compareImages(t, repository(t, "testdata", "images", "star"), v1, v3) })
	t.Run("speech", func(t *testing.T) {
		compareSettings(t, repository(t, "testdata", "speech"), v1, v3, nil, []string{"speech-logmel", pipelineFile(t, soundBranches)})
	})
	t.Run("imagenet", func(t *testing.T) {
		paths, _ := filepath.Glob(filepath.Join(testenv.Corpus(t, "imagenet"), "*", "*")) // the pattern is valid
		data := t.TempDir()
		for part := range slices.Chunk(paths, len(paths)/10) {
			if err := os.Symlink(part[0], filepath.Join(data, filepath.Base(part[0]))); err != nil {
				t.Fatal(err)
			}
		}
		compareImages(t, data, v1, v3)
	})
}

func compareImages(t *testing.T, data, v1, v3 string) {
	compareSettings(t, data, v1, v3, []string{"imagenet-train", "imagenet-val", pipelineFile(t, branches), pipelineFile(t, fmt.Sprintf(augmentations, ""))},
		[]string{pipelineFile(t, fmt.Sprintf(augmentations, mixing))})
}

// A mixed or padded sample depends on its batch, so the batched pipelines keep one batch size.
func compareSettings(t *testing.T, data, v1, v3 string, plain, batched []string) {
	want, fixed := map[string]string{}, map[string][]string{}
	for _, pipeline := range batched {
		fixed[pipeline] = []string{"--batch-size", "5", "--last-batch", "partial"}
	}
	for _, pipeline := range slices.Concat(plain, batched) {
		want[pipeline] = digestOf(t, pipeline, data, append(fixed[pipeline], "--epochs", "2", "--workers", "2")...)
		if strings.Count(want[pipeline], "\n") < 20 {
			t.Fatalf("too few samples:\n%s", want[pipeline])
		}
	}
	compare := func(t *testing.T, binary, flags string, env ...string) {
		for pipeline, want := range want {
			args := append([]string{"run", pipeline, "--set", "data=" + data, "--digest", "--epochs", "2", "--device", "cpu"}, strings.Fields(flags)...)
			command := exec.CommandContext(t.Context(), binary, append(args, fixed[pipeline]...)...)
			command.Env = append(os.Environ(), env...)
			if got := succeed(t, command).stdout; got != want {
				t.Errorf("%s gives\n%s\nwant\n%s", pipeline, got, want)
			}
		}
	}
	t.Run("one worker", func(t *testing.T) { compare(t, v1, "--workers 1 --batch-size 1 --prefetch 1") })
	t.Run("many workers", func(t *testing.T) { compare(t, "stoker", "--workers 7 --batch-size 5 --last-batch pad") })
	t.Run("no seek index", func(t *testing.T) { compare(t, v1, "--seek-index false") })
	t.Run("unfused", func(t *testing.T) { compare(t, v1, "--fuse false") })
	t.Run("portable", func(t *testing.T) { compare(t, v1, "", "GODEBUG=cpu.avx2=off,cpu.fma=off") })
	t.Run("v3", func(t *testing.T) {
		if v3 == "" {
			t.Skip("this CPU cannot run a GOAMD64=v3 build")
		}
		compare(t, v3, "")
	})
	t.Run("simulated GPU", func(t *testing.T) { compare(t, "stoker", "--device cuda --batch-size 7", simcuda.Env(t)...) })
}

// A change here changes every user's batches: the order, the draws or the pixels.
func TestGoldenDigests(t *testing.T) {
	t.Parallel()
	golden := map[string]string{
		"cifar10":          "5a8b217e14394a6b",
		"coco-detection":   "5394215d774278d4",
		"dino":             "b7d7c30a21858001",
		"imagenet-randaug": "7f386477bea60ca7",
		"imagenet-train":   "8305b44a6c785740",
		"imagenet-val":     "1e23dc31a9e5f495",
		"lm-tokens":        "067ab9fea0b72c22",
		"resnet50-a2":      "a011812c34f190aa",
		"speech-logmel":    "2e794ea48ebe52bc",
		"segmentation":     "3bb2e3d7ae268260",
	}
	for _, name := range pipelines.Names() {
		digest := stoker(t, "run", repository(t, "pipelines", name+".yaml"), "--digest", "--device", "cpu", "--epochs", "2", "--seed", "7")
		if got := fmt.Sprintf("%.8x", sha256.Sum256([]byte(digest))); got != golden[name] {
			t.Errorf("%s: got %q, want %q", name, got, golden[name])
		}
	}
}

func TestCacheChangesNoByte(t *testing.T) {
	t.Parallel()
	data := repository(t, "testdata", "images", "star")
	digest := func(cache string, flags ...string) string {
		steps := "{op: decode_image}, " + cache + "{op: resize, size: 300}, " + cache + "{op: random_resized_crop, size: 32}"
		return digestOf(t, graphFile(t, "repeat: 2", steps, "image"), data, append(flags, "--epochs", "3", "--workers", "2", "--batch-size", "4")...)
	}
	want := digest("")
	// Two workers take 16 MiB, so the limits leave room for none, some and all of the images.
	for _, limit := range []string{"16500KiB", "20MiB", "1GiB"} {
		if got := digest("{op: cache}, ", "--memory-limit", limit); got != want {
			t.Errorf("with %s:\n%s\nwant\n%s", limit, got, want)
		}
	}
}

func TestDrawsOfBranches(t *testing.T) {
	t.Parallel()
	digest := func(steps, output string) string {
		const decode = "{op: decode_image, in: [data, data], out: [a, b]}, "
		return digestOf(t, graphFile(t, "", decode+steps, output), repository(t, "testdata", "tiny", "star"))
	}
	const shared = "{op: random_resized_crop, size: 8}, {op: flip, p: 0.5}"
	if a, b := digest(shared, "a"), digest(shared, "b"); a != b {
		t.Errorf("one step drew differently for its two fields:\n%s\n%s", a, b)
	}
	const separate = "{op: random_resized_crop, size: 8, in: a}, {op: random_resized_crop, size: 8, in: b}"
	a, b := digest(separate, "a"), digest(separate, "b")
	for line := range strings.Lines(a) {
		if strings.Contains(b, line) {
			t.Errorf("two steps drew alike: %s", line)
		}
	}
}
