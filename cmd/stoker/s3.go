package main

import _ "github.com/stoker-ml/stoker/s3" // for s3:// paths
