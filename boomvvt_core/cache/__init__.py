"""Finished work on disk, so that a job resumes."""
