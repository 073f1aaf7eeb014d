ROW(red, 1)
ROW(green, 2)
