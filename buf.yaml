version: v2
modules:
  - path: proto
lint:
  use: [STANDARD, COMMENTS]
  # The Open Inference Protocol fixes these names.
  ignore: [proto/inference]
breaking:
  use: [FILE]
