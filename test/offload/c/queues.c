// `async`, `wait`, their routines, and host threads that share a device.

// RUN: pragmata build %s --offload=vulkan,opencl,cuda -o %t
// DEVICE: checks-itself %d %s

#include "check.h"

#include <pthread.h>

static int a[N], b[N], c[N];

// Adds 1, slowly enough for the host and the other queues to get ahead.
static void addLater(int *p, int queue) {
#pragma acc parallel loop present(p[0 : N]) async(queue)
  for (int i = 0; i < N; i++) {
    unsigned odd = 2 * i + 1;
    for (int step = 0; step < 20000; step++)
      odd = odd * odd + 2;
    p[i] += odd % 2;
  }
}

static void directives(void) {
  fill(a, 1);
  fill(b, 10);
#pragma acc enter data copyin(a) async(1)
#pragma acc enter data copyin(b) create(c) async(2)
  addLater(a, 1);
  addLater(b, 2);
#pragma acc parallel loop async(3) wait(1, 2)
  for (int i = 0; i < N; i++)
    c[i] = a[i] + b[i];
#pragma acc wait(3) async(1)
#pragma acc update self(c) async(1)
#pragma acc wait(1)
  CHECK(all(a, 1) && all(c, 13));

  addLater(c, 2);
#pragma acc update self(c) wait(queues : 2)
  CHECK(all(c, 14));
#pragma acc set default_async(4)
  addLater(a, 4);
#pragma acc exit data copyout(a) async
  addLater(b, 5);
#pragma acc exit data copyout(b) delete (c) wait async(6)
  CHECK(!isPresent(b) && acc_get_default_async() == 4);
#pragma acc wait
  CHECK(all(a, 3) && all(b, 12));

  int sum = 0;
#pragma acc data copy(a, sum) async(1)
  {
    addLater(a, 1);
#pragma acc parallel loop reduction(+ : sum) async(1)
    for (int i = 0; i < N; i++)
      sum += a[i];
  }
#pragma acc wait(devnum : acc_get_device_num(acc_get_device_type()) : 1)
  CHECK(all(a, 4) && sum == 4 * N);
}

static void waits(void) {
  int number = acc_get_device_num(acc_get_device_type()), queues[] = {acc_async_sync, 1};
  fill(a, 0);
  acc_copyin_async(a, sizeof a, 1);
  for (int way = 0; way < 16; way++) {
    addLater(a, 1);
    acc_update_self_async(a, sizeof a, 1);
    switch (way) {
    // clang-format off
    case 0: acc_wait(1); break;
    case 1: acc_wait_all(); break;
    case 2: acc_wait_device(1, number); break;
    case 3: acc_wait_all_device(number); break;
    case 4: acc_async_wait(1); break;
    case 5: acc_async_wait_all(); break;
    case 6: acc_wait_async(1, 2); acc_wait(2); break;
    case 7: acc_wait_all_async(2); acc_wait(2); break;
    case 8: acc_wait_device_async(1, 2, number); acc_wait(2); break;
    case 9: acc_wait_all_device_async(2, number); acc_wait(2); break;
    case 10: CHECK(acc_wait_any(2, queues) == 1); break;
    case 11: CHECK(acc_wait_any_device(2, queues, number) == 1); break;
    case 12: while (!acc_async_test(1)) {} break;
    case 13: while (!acc_async_test_all()) {} break;
    case 14: while (!acc_async_test_device(1, number)) {} break;
    default: while (!acc_async_test_all_device(number)) {}
      // clang-format on
    }
    CHECK(all(a, way + 1));
  }
  addOnDevice(a, 1);
  acc_delete_finalize_async(a, sizeof a, 1);
  acc_wait(1);
  CHECK(all(a, 16) && !isPresent(a));
}

static void transfers(void) {
  int number = acc_get_device_num(acc_get_device_type()), *spare = acc_malloc(sizeof a);
  acc_set_default_async(1);
  fill(a, 1);
  acc_create_async(a, sizeof a, acc_async_noval);
  acc_create_async(b, sizeof b, 1);
  acc_create_async(b, sizeof b, 1);
  acc_update_device_async(a, sizeof a, 1);
  addLater(a, 1);
  acc_memcpy_d2d_async(b, a, sizeof a, number, number, 1);
  acc_delete_async(a, sizeof a, 1);
  acc_memcpy_device_async(spare, acc_deviceptr(b), sizeof b, 1);
  acc_memcpy_from_device_async(c, spare, sizeof c, 1);
  acc_memcpy_to_device_async(acc_deviceptr(b), a, 2 * sizeof *a, 1);
  acc_copyout_async(b, sizeof b, 1);
  acc_copyout_finalize_async(b, sizeof b, 1);
  acc_wait(1);
  CHECK(all(a, 1) && holds(b, 0, 2, 1, 2) && all(c, 2));
  acc_free(spare);
}

static void *work(void *queue) {
  int own[N];
  fill(own, 0);
  for (int step = 0; step < 20; step++) {
#pragma acc parallel loop copyin(a) copy(own) async(*(int *)queue)
    for (int i = 0; i < N; i++)
      own[i] += a[i];
    acc_wait(*(int *)queue);
  }
  CHECK(all(own, 60));
  return NULL;
}

static void threads(void) {
  int queues[] = {acc_async_sync, acc_async_sync, 1, 2};
  pthread_t team[4];
  fill(a, 3);
#pragma acc data copyin(a)
  {
    fill(a, 0);
    for (int at = 0; at < 4; at++)
      pthread_create(&team[at], NULL, work, &queues[at]);
    for (int at = 0; at < 4; at++)
      pthread_join(team[at], NULL);
  }
}

int main(void) {
  directives();
  waits();
  transfers();
  threads();
  puts("ok");
}
