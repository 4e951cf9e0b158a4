"""Plans the jobs, runs them and names each fold's winner."""
