unit_tests = {'boxes': [], 'ranges': [], 'unset': [], 'uplink': []}
