"""Options, output and error handling that the commands share. Imports must stay light."""
