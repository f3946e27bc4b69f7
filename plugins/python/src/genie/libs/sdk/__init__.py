"""The few helpers of Genie's SDK that its parsers and models import."""
