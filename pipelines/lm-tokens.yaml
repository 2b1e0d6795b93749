# Shuffled windows of tokens for a language model, with the next token as each one's target.
name: lm-tokens
params:
  data: ../testdata/tokens/*.bin   # a file, or a pattern
  dtype: uint16                    # as the files were written; uint32 for a vocabulary above 65,536
  length: 1024
batch_size: 32
source:
  op: tokens
  files: ${data}
  dtype: ${dtype}
  length: ${length}
  shuffle: true
outputs: [input, target]
