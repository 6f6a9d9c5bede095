// The yardstick for the time that it takes to compile a program that uses Tessel.
#include <functional>
#include <iostream>
#include <memory>
#include <string>
#include <vector>
