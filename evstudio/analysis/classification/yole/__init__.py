"""The detectors YOLE and fcYOLE (Cannici 3.4) once they are trained. No torch is needed."""
