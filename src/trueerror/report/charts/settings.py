"""matplotlib has one set of settings for all threads, and a page changes them while its charts are drawn."""

import threading

# Held by whatever changes the settings or reads them.
SETTINGS_LOCK = threading.RLock()
