unit_tests = {'frame': [], 'rules': []}
