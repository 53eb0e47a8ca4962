ensue_add_program(make_samples make_samples.c)
