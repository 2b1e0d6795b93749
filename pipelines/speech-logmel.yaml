# Log-mel features with SpecAugment, as speech recognizers are trained on.
name: speech-logmel
params:
  data: ../testdata/speech
batch_size: 32
source:
  op: audio_folder
  root: ${data}
  shuffle: true
  group_by_length: 2048
graph:
  - op: decode_audio
  - op: resample
    sample_rate: 16000
  - op: spectrogram        # 25 ms every 10 ms
    n_fft: 400
    hop_length: 160
    out: features
  - op: mel
    n_mels: 80
  - op: to_decibels
    top_db: 80
  - op: frequency_mask
    width: 27
    count: 2
  - op: time_mask
    width: 100
    count: 2
    max_share: 0.2         # so that a short clip is not blanked whole
  - op: pad_batch          # adds features_shape: each clip's [80, frames]
outputs: [features, label]
