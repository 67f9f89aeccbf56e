"""Body-worn motion offline: the corpus, the pipeline, and training and scoring the activity model."""
