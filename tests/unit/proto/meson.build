unit_tests = {
  'alloc': [],
  'duration': [],
  'edit_distance': [],
  'frame': [],
  'real_text': [],
  'rules': [],
  'scalar': [],
  'text': [],
}
