typedef struct node {
  int value;
  global struct node *next;
} node;

constant int steps[] = {1, 10};
constant int *global stride = steps;
static global int totals[4] = {100, 200, 300, 400};
global node last = {7, 0};
global node first = {5, &last};
global int *global kept;

int count_calls(void) {
  static global int calls = 40;
  return ++calls;
}

kernel void add(global int *out) {
  static global int next = 1;
  first.next->value += *stride;
  stride = steps + next;
  *out = count_calls();
}

kernel void look(int index, global int *out) {
  *out = 1000 * first.next->value + totals[index] + count_calls(); // LOOK
}

kernel void collide(global int *out) {
  totals[1] = get_global_id(0); // COLLIDE
  out[get_global_id(0)] = totals[get_global_id(0) + 3];
}

kernel void keep(global int *out) {
  if (!kept)
    kept = out;
  *kept = 9;
}
