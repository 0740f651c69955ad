// A method that tries something quicker first. For a line of text, entering a Python function with keyword
// defaults costs a fifth of the whole call, so the attempt is made from here.
#include "python/casters.hpp"

#include <structmember.h>

namespace piecework {
namespace {

struct FastPath {
  PyObject head;
  vectorcallfunc call;
  PyObject *method, *attribute, *dict;
};

PyObject* call(PyObject* callable, PyObject* const* arguments, size_t count, PyObject* keywords) {
  const FastPath& path = *reinterpret_cast<FastPath*>(callable);
  if (PyVectorcall_NARGS(count) == 2 && !keywords) {
    const nb::object quicker = nb::steal(PyObject_GetAttr(arguments[0], path.attribute));
    if (!quicker) return nullptr;
    nb::object result = nb::steal(PyObject_CallOneArg(quicker.ptr(), arguments[1]));
    if (!result.is_none()) return result.release().ptr();
  }
  return PyObject_Vectorcall(path.method, arguments, count, keywords);
}

PyObject* bound_to(PyObject* self, PyObject* instance, PyObject*) {
  return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

// Pickle then finds it by name, as it does a function.
PyObject* reduce(PyObject* self, PyObject*) { return PyObject_GetAttrString(self, "__qualname__"); }

}  // namespace

void bind_fast_path(nb::module_& module) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(FastPath, call), READONLY, nullptr},
      {"__dictoffset__", T_PYSSIZET, offsetof(FastPath, dict), READONLY, nullptr},
      {}};
  static PyGetSetDef properties[] = {
      {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, nullptr, nullptr}, {}};
  static PyMethodDef methods[] = {{"__reduce__", reduce, METH_NOARGS, nullptr}, {}};
  static PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                {Py_tp_descr_get, reinterpret_cast<void*>(bound_to)},
                                {Py_tp_members, members},
                                {Py_tp_getset, properties},
                                {Py_tp_methods, methods},
                                {}};
  static PyType_Spec spec{"piecework.engine._native.FastPath", sizeof(FastPath), 0,
                          Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR |
                              Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                          slots};
  static auto* const type = reinterpret_cast<PyTypeObject*>(owned(PyType_FromSpec(&spec)).release().ptr());

  // What it makes is never freed, like the class that it joins.
  module.def("fast_path", [](nb::callable method, nb::str attribute) {
    PyObject* const made = owned(PyType_GenericAlloc(type, 0)).release().ptr();
    FastPath& path = *reinterpret_cast<FastPath*>(made);
    path.call = call, path.method = method.release().ptr(), path.attribute = attribute.release().ptr();
    return nb::borrow(made);
  });
}

}  // namespace piecework
