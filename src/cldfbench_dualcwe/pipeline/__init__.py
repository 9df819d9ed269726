"""The steps of the commands: the only code that turns a `Run` into arrays, and back."""
