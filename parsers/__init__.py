"""TFLite readers, and the lowering from their model record to layers."""
