"""Objectives that give the refit scorer's answers without refitting."""
