/* The length of an array, for one whose size the compiler knows. It is wrong for a pointer. */
#pragma once

#define COUNT(array) (sizeof(array) / sizeof *(array))
