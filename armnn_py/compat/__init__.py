"""Other engines' interfaces, so that their scripts run with only an import changed."""
