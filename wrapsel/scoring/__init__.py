"""Objectives: cross-validated scores for feature subsets."""
