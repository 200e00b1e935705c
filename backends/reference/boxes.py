"""The layers of Caffe-style detectors."""
