"""Each codec and step, as Stoker's YAML and as a Python expression for a function of one sample."""

# How Pillow saves each format.
CODECS: dict[str, tuple[str, str, dict[str, int | str]]] = {
    "JPEG": ("jpg", "RGB", {"quality": 90}),
    "progressive JPEG": ("jpg", "RGB", {"quality": 90, "progressive": True}),
    "CMYK JPEG": ("jpg", "CMYK", {"quality": 90}),
    "PNG": ("png", "RGB", {}),
    "palette PNG": ("png", "P", {}),
    "lossy WebP": ("webp", "RGB", {"quality": 80}),
    "lossless WebP": ("webp", "RGB", {"lossless": True, "method": 1}),
    "GIF": ("gif", "P", {}),
    "BMP": ("bmp", "RGB", {}),
    "TIFF": ("tif", "RGB", {}),
    "LZW TIFF": ("tif", "RGB", {"compression": "tiff_lzw"}),
}

# S is the side of the input, and H half of that. Each function is tried on a tensor and on a Pillow image.
IMAGE_STEPS = {
    "resize, size: H": "v2.Resize(H)",
    "resize, size: H, interpolation: bicubic": "v2.Resize(H, 3)",
    "resize, size: H, interpolation: nearest": "v2.Resize(H, 0)",
    "random_resized_crop, size: H": "v2.RandomResizedCrop(H)",
    "random_crop, size: S, padding: 8": "v2.RandomCrop(S, 8)",
    "center_crop, size: H": "v2.CenterCrop(H)",
    "pad, padding: 16, padding_mode: reflect": "v2.Pad(16, padding_mode='reflect')",
    "flip, p: 1": "v2.RandomHorizontalFlip(1)",
    "rotate, degrees: 30": "v2.RandomRotation(30)",
    "affine, degrees: 30, interpolation: bilinear": "v2.RandomAffine(30, interpolation=2)",
    "perspective, p: 1": "v2.RandomPerspective(p=1)",
    "color_jitter, brightness: 0.4, contrast: 0.4, saturation: 0.4, hue: 0.1": "v2.ColorJitter(0.4, 0.4, 0.4, 0.1)",
    "grayscale, p: 1": "v2.RandomGrayscale(1)",
    "solarize, p: 1, threshold: 128": "v2.RandomSolarize(128, 1)",
    "posterize, p: 1, bits: 4": "v2.RandomPosterize(4, 1)",
    "invert, p: 1": "v2.RandomInvert(1)",
    "equalize, p: 1": "v2.RandomEqualize(1)",
    "autocontrast, p: 1": "v2.RandomAutocontrast(1)",
    "sharpness, p: 1, sharpness_factor: 2": "v2.RandomAdjustSharpness(2, 1)",
    "gaussian_blur, kernel_size: 9": "v2.GaussianBlur(9)",
    "gaussian_noise": "v2.GaussianNoise()",
    "random_erasing, p: 1": "v2.RandomErasing(1)",
    "rand_augment": "v2.RandAugment()",
    "trivial_augment": "v2.TrivialAugmentWide()",
    "auto_augment": "v2.AutoAugment()",
    "normalize, mean: 0.5, std: 0.25": "lambda x: x.float().sub_(127.5).div_(63.75)",
}

# The input is a WAV file at 16 kHz, and the time includes reading it.
SPECTROGRAM = "resample, sample_rate: 16000}, {op: spectrogram, hop_length: 160"
AUDIO_STEPS = {
    "resample, sample_rate: 22050": "audio.Resample(16000, 22050)",
    "crop_time, seconds: 0.5, at: start": "lambda x: x[:8000]",
    "gain, decibels: 6": "lambda x: x * 1.3",
    "add_noise, snr: 20": "lambda x: audio.AddNoise()(x, torch.randn_like(x), torch.tensor(20))",
    SPECTROGRAM: "audio.Spectrogram(hop_length=160)",
    SPECTROGRAM + "}, {op: mel, n_mels: 80": "audio.MelSpectrogram(hop_length=160, n_mels=80)",
}

# The input is an .npy file of float32 [4, S, S, S], and the time includes reading it.
ARRAY_STEPS = {
    "cast, dtype: float16": "lambda x: x.half()",
    "transpose, axes: [1, 2, 3, 0]": "lambda x: x.permute(1, 2, 3, 0)",
    "slice, index: '..., ::2'": "lambda x: x[..., ::2]",
    "center_crop, size: [H, H, H]": "lambda x: x[:, :H, :H, :H]",
    "flip, p: 1, axis: -1": "lambda x: x.flip(-1)",
    "pad, padding: [4, 4, 4]": "lambda x: torch.nn.functional.pad(x, [4] * 6)",
    "normalize, standardize: [1, 2, 3]": "lambda x: torch.nn.functional.instance_norm(x[None])[0]",
}
