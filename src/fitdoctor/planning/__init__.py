"""More rows, or more measurements per row?"""
