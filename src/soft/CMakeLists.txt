# The translator.
