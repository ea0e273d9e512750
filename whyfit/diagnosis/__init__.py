"""From measurements to a judgement. Nothing here fits a model."""
