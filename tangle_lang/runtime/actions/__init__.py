"""What each kind of step does. An action yields a request for whatever lies outside the run."""
